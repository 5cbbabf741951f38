// Loads the widgets' scripts and stylesheets from a kernel, and evaluates each once per page.
import type { Channel } from "./channel";

export interface Asset {
  /** Contains a content hash, so kernels with different versions of lessonflow can share a page. */
  name: string;
  source: string;
  /** The names of the modules that `source` imports statically. */
  imports: string[];
}

export interface Bundle {
  script: string;
  style: string;
  /** For each asset of the first render, the id of the model that holds it. */
  modelIds: Record<string, string>;
}

declare global {
  /** build.mjs compiles each dynamic `import()` to a call of its `importModule`. */
  var lessonflowModules: ModuleRegistry | undefined;
}

export class ModuleRegistry {
  private assets = new Map<string, Promise<Asset>>();
  private moduleUrls = new Map<string, Promise<string>>();
  private pendingRequests = new Map<string, (asset: Asset) => void>();
  private channels: Channel[] = [];

  /** Requests assets through `channel` until `signal` aborts. */
  addChannel(channel: Channel, signal: AbortSignal) {
    const handleMessage = ({ asset }: { asset?: Asset }) => {
      if (!asset) return;
      this.pendingRequests.get(asset.name)?.(asset);
      this.pendingRequests.delete(asset.name);
    };
    channel.on("msg:custom", handleMessage);
    this.channels.push(channel);
    signal.addEventListener("abort", () => {
      channel.off("msg:custom", handleMessage);
      this.channels.splice(this.channels.indexOf(channel), 1);
      this.sendRequests();
    });
    this.sendRequests();
  }

  /** Sends the requests to each kernel on the page, since any one of them may be busy or stopped. */
  sendRequests(names = [...this.pendingRequests.keys()]) {
    const liveChannels = this.channels.filter((channel) => channel.comm_live);
    for (const channel of new Map(liveChannels.map((channel) => [channel.widget_manager, channel])).values()) {
      try {
        for (const assetName of names) channel.send({ assetName });
      } catch {
        // The kernel has stopped. The request stays pending until another channel is added.
      }
    }
  }

  async importBundle({ script, style, modelIds }: Bundle, channel: Channel) {
    for (const [name, modelId] of Object.entries(modelIds)) {
      if (this.assets.has(name)) continue;
      const asset = channel.widget_manager.get_model(modelId).then((model): Asset => model.get("asset"));
      // The model is missing if the page was disconnected when the kernel created it.
      this.assets.set(name, asset.catch(this.requestAsset.bind(this, name)));
    }
    const [module, { source }] = await Promise.all([this.importModule(script), this.getAsset(style)]);
    if (!document.getElementById(style)) {
      document.head.append(Object.assign(document.createElement("style"), { id: style, textContent: source }));
    }
    return module;
  }

  async importModule(name: string) {
    return import(await this.getModuleUrl(name));
  }

  private getModuleUrl(name: string): Promise<string> {
    if (!this.moduleUrls.has(name)) this.moduleUrls.set(name, this.createModuleUrl(name));
    return this.moduleUrls.get(name)!;
  }

  private async createModuleUrl(name: string) {
    const { source, imports } = await this.getAsset(name);
    const urls = await Promise.all(imports.map((dependency) => this.getModuleUrl(dependency)));
    const linkedSource = imports.reduce(
      (text, dependency, index) => text.replaceAll(`"./${dependency}"`, `"${urls[index]}"`),
      source,
    );
    return URL.createObjectURL(new Blob([linkedSource], { type: "text/javascript" }));
  }

  private getAsset(name: string) {
    if (!this.assets.has(name)) this.assets.set(name, this.requestAsset(name));
    return this.assets.get(name)!;
  }

  private requestAsset(name: string) {
    return new Promise<Asset>((resolve) => {
      this.pendingRequests.set(name, resolve);
      this.sendRequests([name]);
    });
  }
}
