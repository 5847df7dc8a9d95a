// The capture page: connects the client's CaptureFlow to the view.
import { createCaptureFlow, selectMessages } from "../client/index.js";
import { createView } from "./view.js";

// The page enforces Trusted Types, and the client starts its worker with a plain URL. This allows that URL only.
const workerUrl = new URL("../client/browser/frame-worker.js", import.meta.url).href;
globalThis.trustedTypes?.createPolicy("default", { createScriptURL: (url) => (url === workerUrl ? url : null) });

// A new link differs only in its fragment, so opening it in this tab would not load the page again.
addEventListener("hashchange", () => location.reload());

// The token stays in the URL, so that the page can be reloaded or opened outside a QR scanner's WebView.
const token = new URLSearchParams(location.hash.slice(1)).get("token");
const flow = createCaptureFlow(token, document.querySelector("video"), { url: new URL(".", location.href) });
flow.subscribe(createView(flow, selectMessages(navigator.languages)));
flow.start();
