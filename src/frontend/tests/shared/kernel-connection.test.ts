import { afterEach, beforeEach, expect, test, vi } from "vitest";
import type { Channel } from "../../shared/kernel/channel";
import { RESPONSE_TIMEOUT_MS } from "../../shared/connection";
import { KernelConnection } from "../../shared/kernel/connection";

function createConnection() {
  const listeners: Record<string, (message?: unknown) => void> = {};
  const createSignal = (name: string) => ({ connect: (listener: () => void) => (listeners[name] = listener) });
  const kernel = {
    status: "idle",
    connectionStatus: "connected",
    statusChanged: createSignal("status"),
    connectionStatusChanged: createSignal("connectionStatus"),
    reconnect: vi.fn(async () => {}),
    requestCommInfo: vi.fn(async () => ({ content: { comms: { channelId: {} } as object } })),
  };
  const channel = {
    model_id: "channelId",
    comm_live: true,
    attributes: { _item: [3, "null"], _model_name: "WidgetModel" },
    widget_manager: { kernel },
    on: (event: string, listener: () => void) => (listeners[event] = listener),
    send: vi.fn(),
  };
  return {
    connection: new KernelConnection(channel as unknown as Channel, (key) => key, new AbortController().signal),
    kernel,
    getLastMessage: () => channel.send.mock.lastCall![0],
    receiveMessage: (message: object) => listeners["msg:custom"](message),
    updateKernel(property: "status" | "connectionStatus", value: string) {
      kernel[property] = value;
      listeners[property]();
    },
  };
}

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

test("a new connection sends its view revisions", () => {
  expect(createConnection().getLastMessage()).toEqual({ revisions: { _item: 3 }, pendingCalls: [] });
});

test("a call that times out on a busy kernel still resolves", async () => {
  const { connection, kernel, getLastMessage, receiveMessage, updateKernel } = createConnection();
  updateKernel("status", "busy");
  const result = connection.call("_list_runs");
  await vi.advanceTimersByTimeAsync(60_000);
  expect(connection.status).toBe("busy");
  receiveMessage({ call: getLastMessage().call, result: 7 });
  await vi.advanceTimersByTimeAsync(1);
  expect([await result, connection.status]).toEqual([7, "connected"]);
  expect(kernel.reconnect).not.toHaveBeenCalled();
});

test("a running call does not time out", async () => {
  const { connection, getLastMessage, receiveMessage } = createConnection();
  void connection.call("_list_runs");
  receiveMessage({ call: getLastMessage().call, status: "running" });
  await vi.advanceTimersByTimeAsync(60_000);
  expect(connection.status).toBe("connected");
});

test("a half-open WebSocket is reconnected", async () => {
  const { connection, kernel } = createConnection();
  kernel.requestCommInfo.mockReturnValue(new Promise(() => {}));
  void connection.call("_list_runs");
  await vi.advanceTimersByTimeAsync(RESPONSE_TIMEOUT_MS);
  expect(connection.status).toBe("unresponsive");
  await vi.advanceTimersByTimeAsync(60_000);
  expect(kernel.reconnect).toHaveBeenCalledOnce();
});

test("reconnection continues after JupyterLab has given up, and calls are rejected until it succeeds", async () => {
  const { connection, kernel, updateKernel } = createConnection();
  updateKernel("connectionStatus", "disconnected");
  await expect(connection.call("_list_runs")).rejects.toThrow("kernel.notSent");
  await vi.advanceTimersByTimeAsync(60_000);
  expect(kernel.reconnect.mock.calls.length).toBeGreaterThan(1);
  updateKernel("connectionStatus", "connected");
  expect(connection.status).toBe("connected");
});

test("a restart during a disconnection is detected, and rejects the pending calls", async () => {
  const { connection, kernel, updateKernel } = createConnection();
  const outcome = connection.call("_list_runs").catch((error: Error) => error.message);
  updateKernel("connectionStatus", "connecting");
  kernel.requestCommInfo.mockResolvedValue({ content: { comms: {} } });
  updateKernel("connectionStatus", "connected");
  await vi.advanceTimersByTimeAsync(10);
  expect([connection.status, await outcome]).toEqual(["stopped", "kernel.unconfirmed"]);
});
