// A widget's connection to Python: views arrive as traits of its channel, and calls are sent as messages.
import type { Channel, JupyterKernel } from "./channel";
import { type CallResponse, type Connection, ConnectionError, RESPONSE_TIMEOUT_MS } from "../connection";
import {
  type ActionArguments,
  type ActionName,
  type ActionResult,
  splitBuffers,
  type View,
  type ViewName,
} from "../protocol";

/** `busy` and `unresponsive` both mean that a call has timed out. Only `stopped` is final. */
export type KernelStatus = "connected" | "busy" | "unresponsive" | "disconnected" | "stopped";

const RECONNECT_INTERVAL_MS = 5000;
const PROBE_TIMEOUT_MS = 15_000;
const STOPPED_STATUSES = new Set(["restarting", "autorestarting", "terminating", "dead"]);

interface KernelResponse extends CallResponse {
  /** Absent from the final response. `lost` means that Python is not running the call: a message was dropped. */
  status?: "running" | "lost";
}

interface PendingCall {
  resolve: (result: any) => void;
  reject: (error: Error) => void;
  timer: ReturnType<typeof setTimeout>;
  hasTimedOut: boolean;
}

export class KernelConnection implements Connection {
  /** Reports only a busy kernel. The widget's frame displays the other statuses. */
  onTimeoutChange: (isBusy: boolean) => void = () => {};
  onStatusChange: (status: KernelStatus) => void = () => {};
  status: KernelStatus = "connected";
  private kernel?: JupyterKernel | null;
  private isProbing = false;
  private pendingCalls = new Map<string, PendingCall>();
  private parsedViews = new Map<string, { json: string; view: unknown }>();

  constructor(
    private channel: Channel,
    private translate: (key: "kernel.notSent" | "kernel.unconfirmed") => string,
    private signal: AbortSignal,
  ) {
    const kernel = (this.kernel = channel.widget_manager.kernel);
    const handleKernelStatus = () => {
      // A restart from another tab is announced only by the new kernel's `starting`.
      if (kernel!.status === "starting") void this.probeKernel();
      this.updateStatus();
    };
    channel.on("msg:custom", this.handleResponse);
    channel.on("comm_live_update", this.updateStatus);
    kernel?.statusChanged.connect(handleKernelStatus);
    kernel?.connectionStatusChanged.connect(this.updateStatus);
    const reconnectTimer = setInterval(() => {
      // JupyterLab retries while the status is `connecting`, and gives up after seven attempts.
      if (this.status === "disconnected" && kernel?.connectionStatus === "disconnected") this.reconnect();
    }, RECONNECT_INTERVAL_MS);
    signal.addEventListener("abort", () => {
      channel.off("msg:custom", this.handleResponse);
      channel.off("comm_live_update", this.updateStatus);
      kernel?.statusChanged.disconnect(handleKernelStatus);
      kernel?.connectionStatusChanged.disconnect(this.updateStatus);
      clearInterval(reconnectTimer);
      for (const call of this.pendingCalls.values()) clearTimeout(call.timer);
    });
    this.updateStatus();
    // An update that was sent while the page was loading is missing from the restored state.
    if (this.status === "connected") this.requestSync();
  }

  getView<Name extends ViewName>(name: Name) {
    const json: string = this.channel.get(name)?.[1] ?? "null";
    if (this.parsedViews.get(name)?.json !== json) this.parsedViews.set(name, { json, view: JSON.parse(json) });
    return this.parsedViews.get(name)!.view as View<Name> | null;
  }

  watchView(name: ViewName, listener: () => void) {
    this.channel.on(`change:${name}`, listener);
    return () => this.channel.off(`change:${name}`, listener);
  }

  call<Name extends ActionName>(action: Name, ...args: ActionArguments<Name>): Promise<ActionResult<Name>> {
    const [jsonArguments, buffers] = splitBuffers(args);
    return new Promise((resolve, reject) => {
      const callId = Math.random().toString(36).slice(2);
      // JupyterLab would queue the message while disconnected, and Python would run it at an unknown later time.
      const isOffline = this.status === "disconnected" || this.status === "stopped";
      if (isOffline || !this.sendMessage({ call: callId, action, args: jsonArguments }, buffers)) {
        throw new ConnectionError(this.translate("kernel.notSent"));
      }
      const timer = setTimeout(() => this.handleTimeout(callId), RESPONSE_TIMEOUT_MS);
      this.pendingCalls.set(callId, { resolve, reject, timer, hasTimedOut: false });
    });
  }

  private sendMessage(message: object, buffers?: ArrayBuffer[]) {
    try {
      this.channel.send(message, undefined, buffers);
      return true;
    } catch (error) {
      // JupyterLab throws once it has disposed of the comm or the kernel.
      if (!(error instanceof Error && /^(Cannot send|Kernel is dead)/.test(error.message))) throw error;
      this.setStatus("stopped");
      return false;
    }
  }

  private handleResponse = ({ call: callId, status, result, error }: KernelResponse) => {
    const call = this.pendingCalls.get(callId);
    if (!call) return;
    clearTimeout(call.timer);
    call.hasTimedOut = false;
    this.updateStatus();
    if (status === "running") return;
    this.pendingCalls.delete(callId);
    // In a later task, so that the view updates that preceded the response are rendered first.
    setTimeout(() => {
      if (status === "lost") call.reject(new ConnectionError(this.translate("kernel.unconfirmed")));
      else if (error) call.reject(new Error(error));
      else call.resolve(result);
    });
  };

  private handleTimeout(callId: string) {
    this.pendingCalls.get(callId)!.hasTimedOut = true;
    this.updateStatus();
  }

  private hasTimedOutCall = () => [...this.pendingCalls.values()].some((call) => call.hasTimedOut);

  private updateStatus = () => {
    const { kernel } = this;
    if (!this.channel.comm_live || kernel?.isDisposed || STOPPED_STATUSES.has(kernel?.status ?? "")) {
      this.setStatus("stopped");
    } else if (kernel && kernel.connectionStatus !== "connected") this.setStatus("disconnected");
    else if (this.hasTimedOutCall()) this.setStatus(kernel?.status === "busy" ? "busy" : "unresponsive");
    else this.setStatus("connected");
  };

  private setStatus(status: KernelStatus) {
    const previousStatus = this.status;
    if (status === previousStatus || previousStatus === "stopped") return;
    this.status = status;
    this.onTimeoutChange(status === "busy");
    this.onStatusChange(status);
    if (status === "stopped") {
      for (const callId of this.pendingCalls.keys()) this.handleResponse({ call: callId, status: "lost" });
    } else if (status !== "disconnected" && (previousStatus === "disconnected" || status === "unresponsive")) {
      this.requestSync();
      if (previousStatus === "disconnected") globalThis.lessonflowModules?.sendRequests();
      void this.probeKernel();
    }
  }

  /** Asks Python for the views that are stale here, and for the status of the pending calls. */
  private requestSync() {
    const revisions = Object.entries(this.channel.attributes).flatMap(([name, value]) =>
      Array.isArray(value) ? [[name, value[0]]] : [],
    );
    this.sendMessage({ revisions: Object.fromEntries(revisions), pendingCalls: [...this.pendingCalls.keys()] });
  }

  /** Detects a kernel that no longer has the channel, and a half-open WebSocket. */
  private async probeKernel() {
    if (!this.kernel || this.isProbing || this.status === "stopped") return;
    this.isProbing = true;
    const timeout = Promise.withResolvers<"timeout">();
    const timer = setTimeout(timeout.resolve, PROBE_TIMEOUT_MS, "timeout");
    const request = async () => this.kernel!.requestCommInfo({ target_name: "jupyter.widget" });
    const reply = await Promise.race([request().catch(() => undefined), timeout.promise]);
    clearTimeout(timer);
    this.isProbing = false;
    if (this.signal.aborted) return;
    if (reply === "timeout") {
      if (this.status === "unresponsive") this.reconnect();
    } else if (reply?.content.comms && !(this.channel.model_id in reply.content.comms)) this.setStatus("stopped");
  }

  private reconnect() {
    this.kernel?.reconnect().catch(() => {}); // The status stays `disconnected`, so the interval timer retries.
  }
}
