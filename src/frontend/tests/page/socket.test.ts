import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { SocketConnection } from "../../page/socket";

let webSockets: FakeWebSocket[];

class FakeWebSocket {
  onmessage?: (event: { data: string }) => void;
  send = vi.fn();
  close = vi.fn();

  constructor() {
    webSockets.push(this);
  }

  receiveFrame(frame: object) {
    this.onmessage!({ data: JSON.stringify(frame) });
  }
}

function connectSocket(initialView: unknown) {
  const socket = new SocketConnection({ onConnect() {}, onSignOut() {}, onBreak() {} });
  webSockets[0].receiveFrame({ changes: { _extras: { set: initialView } } });
  return socket;
}

beforeEach(() => {
  webSockets = [];
  vi.useFakeTimers();
  vi.stubGlobal("WebSocket", FakeWebSocket);
  vi.stubGlobal("addEventListener", vi.fn());
  vi.stubGlobal("location", new URL("http://127.0.0.1/lesson/"));
});
afterEach(() => void vi.useRealTimers().unstubAllGlobals());

test.each([
  ["Hel", { set: null }, null],
  ["Hel", { append: "lo" }, "Hello"],
  [[1, 2, 3], { keep: [1, 3], add: [4] }, [2, 3, 4]],
  [
    { live: { text: "a", step: 1 } },
    { keys: { live: { keys: { text: { append: "b" } } } } },
    { live: { text: "ab", step: 1 } },
  ],
])("the view %j with the change %j becomes %j", (initialView, change, expected) => {
  const socket = connectSocket(initialView);
  webSockets[0].receiveFrame({ changes: { _extras: change } });
  expect(socket.getView("_extras")).toEqual(expected);
});

test("a change notifies listeners, and preserves the previous view and the identity of unchanged parts", () => {
  const socket = connectSocket({ messages: [{ id: 1 }], text: "a" });
  const previousView = socket.getView("_extras")!;
  const listener = vi.fn();
  socket.watchView("_extras", listener);
  webSockets[0].receiveFrame({ changes: { _extras: { keys: { text: { append: "b" } } } } });
  expect(listener).toHaveBeenCalledOnce();
  expect(previousView.text).toBe("a");
  expect(socket.getView("_extras")!.messages).toBe(previousView.messages);
});
