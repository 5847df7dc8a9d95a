import { once } from "node:events";
import { createServer, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import type { TestContext } from "node:test";

import { type ClientOptions, EarkeyClient } from "earkey-node";

type Handler = (response: ServerResponse) => void;

export function respondWith(status: number, body: object): Handler {
  const contentType = status < 400 ? "application/json" : "application/problem+json";
  return (response) => response.writeHead(status, { "Content-Type": contentType }).end(JSON.stringify(body));
}

/** A client whose requests reach `handlers` in order, and the method and path of each request. */
export async function connectToStub(context: TestContext, handlers: Handler[], options: Partial<ClientOptions> = {}) {
  const requests: string[] = [];
  const server = createServer((request, response) => {
    handlers[requests.push(`${request.method} ${request.url}`) - 1]?.(response);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  context.after(() => server.close().closeAllConnections());
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return { earkey: new EarkeyClient({ url, apiKey: "ek_test", ...options }), requests };
}
