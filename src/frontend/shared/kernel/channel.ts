// The parts of ipywidgets' and JupyterLab's objects that the widgets use.

interface Signal {
  connect(listener: () => void): void;
  disconnect(listener: () => void): void;
}

/** `Kernel.IKernelConnection` of @jupyterlab/services. */
export interface JupyterKernel {
  status: string;
  connectionStatus: "connected" | "connecting" | "disconnected";
  isDisposed: boolean;
  statusChanged: Signal;
  connectionStatusChanged: Signal;
  reconnect(): Promise<void>;
  requestCommInfo(filter: { target_name: string }): Promise<{ content: { comms?: Record<string, unknown> } }>;
}

/** The `WidgetModel` of a `lessonflow.widgets.channel.Channel`. */
export interface Channel {
  model_id: string;
  comm_live: boolean;
  attributes: Record<string, unknown>;
  widget_manager: {
    /** Only JupyterLab and Notebook expose it. */
    kernel?: JupyterKernel | null;
    get_model(modelId: string): Promise<Channel>;
  };
  get(name: string): any;
  on(event: string, listener: (message: any) => void): void;
  off(event: string, listener: (message: any) => void): void;
  send(message: unknown, callbacks?: undefined, buffers?: ArrayBuffer[]): void;
}
