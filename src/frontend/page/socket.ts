// The served page's connection: one WebSocket that reconnects automatically and resends pending calls.
import { type CallResponse, type Connection, RESPONSE_TIMEOUT_MS } from "../shared/connection";
import {
  type ActionArguments,
  type ActionName,
  type ActionResult,
  splitBuffers,
  type View,
  type ViewName,
} from "../shared/protocol";

const PING_INTERVAL_MS = 10_000;
const IDLE_TIMEOUT_MS = 35_000;
const SIGNED_OUT_CLOSE_CODE = 4001;
const BREAK_CLOSE_CODE = 4002;
/** These are safe to resend after a reconnection. */
const IDEMPOTENT_ACTIONS = new Set<ActionName>([
  "_send_message",
  "_submit_form",
  "_set_field_value",
  "_edit_review",
  "_write_document",
  "_set_name",
  "_start_lesson",
  "_announce_uploads",
  "_upload_chunk",
  "_remove_upload",
  "_export_table",
  "_open_run",
  "_request_help",
]);

/** The result of Python's `compute_diff`. */
type ViewDiff =
  | { set: unknown }
  | { append: string }
  | { keys: Record<string, ViewDiff> }
  | { keep: [start: number, end: number]; add: unknown[] };

function applyDiff(previous: any, diff: ViewDiff): unknown {
  if ("set" in diff) return diff.set;
  if ("append" in diff) return previous + diff.append;
  if ("keep" in diff) return [...previous.slice(...diff.keep), ...diff.add];
  const entries = Object.entries(diff.keys).map(([key, part]) => [key, applyDiff(previous[key], part)]);
  return { ...previous, ...Object.fromEntries(entries) };
}

interface PendingCall {
  action: ActionName;
  frame: string | Blob;
  isSent: boolean;
  settle: (response: CallResponse) => void;
}

/** How the server wants the learner to confirm who they are. */
export type BreakQuestion = "name" | "code" | "yes-no";

interface SocketOptions {
  /** The time without input after which the page hides the chat, if it cannot reach the server to ask. */
  breakMs?: number;
  protocols?: string[];
}

interface SocketEvents {
  /** Called on each connection, with an identifier of the learner. */
  onConnect: (learner: string) => void;
  /** Called when the browser's cookie no longer identifies a learner. */
  onSignOut: () => void;
  /** Called after a break. There is no `question` while the server is unreachable. */
  onBreak: (question?: BreakQuestion) => void;
}

export class SocketConnection implements Connection {
  onTimeoutChange: (hasTimedOut: boolean) => void = () => {};
  private socket?: WebSocket;
  private isReady = false;
  private isRefused = false;
  private views: Record<string, any> = {};
  private viewListeners = new EventTarget();
  private pendingCalls = new Map<string, PendingCall>();
  private callCount = 0;
  private failureCount = 0;
  private lastFrameTime = Date.now();
  private lastInputTime = Date.now();
  private hasNewInput = false;
  private reconnectTimer?: number;
  private responseTimer?: number;

  constructor(
    private events: SocketEvents,
    private options: SocketOptions = {},
  ) {
    this.connect();
    addEventListener("offline", () => this.handleDisconnect());
    addEventListener("online", () => this.isReady || this.connect());
    for (const type of ["keydown", "pointerdown", "wheel"])
      addEventListener(type, () => ([this.lastInputTime, this.hasNewInput] = [Date.now(), true]), true);
    // A network failure can occur without a close event, so detect it by a missing ping response.
    setInterval(() => {
      if (this.socket && Date.now() - this.lastFrameTime > IDLE_TIMEOUT_MS) this.handleDisconnect();
      else if (this.isReady) this.socket!.send(JSON.stringify({ active: this.hasNewInput }));
      this.hasNewInput = false;
      if (!this.isReady && !this.isRefused && Date.now() - this.lastInputTime > (options.breakMs ?? Infinity))
        this.events.onBreak();
    }, PING_INTERVAL_MS);
  }

  getView = <Name extends ViewName>(name: Name): View<Name> | null => this.views[name] ?? null;

  watchView(name: ViewName, listener: () => void) {
    this.viewListeners.addEventListener(name, listener);
    return () => this.viewListeners.removeEventListener(name, listener);
  }

  call<Name extends ActionName>(action: Name, ...args: ActionArguments<Name>): Promise<ActionResult<Name>> {
    const [jsonArguments, buffers] = splitBuffers(args);
    return new Promise((resolve, reject) => {
      const id = `${++this.callCount}`;
      const text = JSON.stringify({ call: id, action, args: jsonArguments });
      const call: PendingCall = {
        action,
        frame: buffers.length ? new Blob([text, "\n", buffers[0]]) : text,
        isSent: false,
        settle: (response) =>
          response.error ? reject(new Error(response.error)) : resolve(response.result as ActionResult<Name>),
      };
      this.pendingCalls.set(id, call);
      if (this.isReady) this.sendCall(call);
    });
  }

  private sendCall(call: PendingCall) {
    call.isSent = true;
    this.socket!.send(call.frame);
    this.responseTimer ??= setTimeout(() => this.onTimeoutChange(true), RESPONSE_TIMEOUT_MS);
  }

  private connect() {
    this.disconnect();
    const url = new URL("chat/", location.href);
    url.protocol = location.protocol.replace("http", "ws");
    url.search = `run=${this.views._status?.run ?? ""}`;
    this.lastFrameTime = Date.now();
    this.socket = new WebSocket(url, this.options.protocols);
    this.socket.onmessage = ({ data }) => this.handleFrame(JSON.parse(data));
    this.socket.onclose = ({ code, reason }) => {
      this.isRefused = code === SIGNED_OUT_CLOSE_CODE || code === BREAK_CLOSE_CODE;
      if (!this.isRefused) return this.handleDisconnect();
      this.disconnect();
      if (code === SIGNED_OUT_CLOSE_CODE) this.events.onSignOut();
      else this.events.onBreak(reason as BreakQuestion);
    };
  }

  private disconnect() {
    clearTimeout(this.responseTimer);
    this.responseTimer = undefined;
    clearTimeout(this.reconnectTimer);
    if (this.socket) this.socket.onmessage = this.socket.onclose = null;
    this.socket?.close();
    [this.socket, this.isReady] = [undefined, false];
  }

  private handleDisconnect() {
    this.disconnect();
    this.onTimeoutChange(true);
    for (const [id, call] of this.pendingCalls)
      if (call.isSent && !IDEMPOTENT_ACTIONS.has(call.action)) this.settleCall({ call: id });
    // Exponential backoff with jitter, so that a whole class does not reconnect simultaneously.
    this.reconnectTimer = setTimeout(
      () => this.connect(),
      Math.min(250 * 2 ** this.failureCount++, 4000) * (0.5 + Math.random()),
    );
  }

  private handleFrame(frame: Partial<CallResponse> & { learner?: string; changes?: Record<string, ViewDiff> }) {
    clearTimeout(this.responseTimer);
    [this.responseTimer, this.lastFrameTime] = [undefined, Date.now()];
    this.onTimeoutChange(false);
    for (const [name, diff] of Object.entries(frame.changes ?? {}))
      this.views[name] = applyDiff(this.views[name], diff);
    for (const name in frame.changes) this.viewListeners.dispatchEvent(new Event(name));
    if (frame.learner) {
      this.events.onConnect(frame.learner);
      [this.isReady, this.failureCount] = [true, 0];
      for (const call of this.pendingCalls.values()) this.sendCall(call);
    }
    if (frame.call) this.settleCall(frame as CallResponse);
  }

  /** Discards the calls that have no response, without settling their promises. */
  discardPendingCalls() {
    this.pendingCalls.clear();
  }

  private settleCall(response: CallResponse) {
    const call = this.pendingCalls.get(response.call);
    this.pendingCalls.delete(response.call);
    // Deferred, so that the views that preceded the response render first.
    setTimeout(() => call?.settle(response));
  }
}
