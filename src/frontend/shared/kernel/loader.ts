// The module that anywidget evaluates for each widget. It imports the widget's bundle and connects it to its channel.
import type { InitializeProps, RenderProps } from "@anywidget/types";
import type { Channel } from "./channel";
import type { MountWidget } from "./widget";
import { ModuleRegistry } from "./modules";
import { rerenderFailedOutputs, type WidgetManager } from "./restoration";

export default {
  initialize({ model }: InitializeProps) {
    void rerenderFailedOutputs(model.widget_manager as unknown as WidgetManager);
  },
  async render({ model, el, signal }: RenderProps) {
    try {
      const registry = (globalThis.lessonflowModules ??= new ModuleRegistry());
      const channel = (await model.widget_manager.get_model(model.get("_channel_id"))) as unknown as Channel;
      if (signal.aborted) return;
      registry.addChannel(channel, signal);
      const mountWidget: MountWidget = (await registry.importBundle(model.get("_bundle"), channel)).default;
      if (!signal.aborted) await mountWidget(channel, el, signal);
    } catch (error) {
      el.textContent = `The widget failed to load (${error}). Reload the page, or run this cell again.`;
      throw error;
    }
  },
};
