import { defineWidget } from "../shared/kernel/widget";
import { App } from "./chat";

export default defineWidget(() => <App />, "lf-chat");
