// Works around a race in JupyterLab's widget manager (jupyterlab_widgets 3.0) after a page reload. Its renderer polls
// for a model for 2 s, and does not look again after the last interval. If the kernel's state arrives during that
// interval, the output displays an error although its model exists.

const POLL_INTERVAL_MS = 100;
const ERROR_TEXT = "Error displaying widget: model not found";
const WIDGET_MIME_TYPE = "application/vnd.jupyter.widget-view+json";

interface Outputs {
  length: number;
  get(index: number): { data: { [WIDGET_MIME_TYPE]?: { model_id: string } }; toJSON(): unknown };
  set(index: number, output: unknown): void;
}

export interface WidgetManager {
  has_model(modelId: string): boolean;
  get_model(modelId: string): Promise<{ views?: object }>;
  /** Only a JupyterLab notebook's manager has it. */
  context?: { model: { cells: Iterable<{ outputs?: Outputs }> } };
}

/** If an output displays `ERROR_TEXT`, render each output again whose model exists and has no view. */
export async function rerenderFailedOutputs(manager: WidgetManager) {
  await new Promise((resolve) => setTimeout(resolve, POLL_INTERVAL_MS));
  const renderers = [...document.querySelectorAll(".jp-OutputArea-output.jupyter-widgets")];
  if (!renderers.some((renderer) => renderer.textContent === ERROR_TEXT)) return;
  for (const { outputs } of manager.context?.model.cells ?? []) {
    for (let index = 0; outputs && index < outputs.length; index++) {
      const output = outputs.get(index);
      const modelId = output.data[WIDGET_MIME_TYPE]?.model_id;
      if (!modelId || !manager.has_model(modelId)) continue;
      const { views = {} } = await manager.get_model(modelId);
      if (Object.keys(views).length === 0) outputs.set(index, output.toJSON());
    }
  }
}
