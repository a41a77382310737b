export { type ConnectOptions, connect, type RemoteAskOptions, type RemoteQuerywright } from "./client.ts";
export { type HandlerOptions, handler } from "./handler.ts";
