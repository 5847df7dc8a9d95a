// Browser feature and platform detection.
/** @import { Gesture } from "../../core.js" */
/** @typedef {{ userAgent: string, maxTouchPoints: number, standalone?: boolean }} NavigatorInfo */
import { createClientError } from "../core/error.js";

const WEB_VIEW_PATTERN = /; wv\)|FBAN|FBAV|Instagram|Line\/|MicroMessenger|Snapchat|musical_ly|LinkedInApp/;

export function checkBrowserSupport() {
  if (!isSecureContext) throw createClientError("insecure_context", "The camera and the sensors require HTTPS.");
  const features = {
    getUserMedia: navigator.mediaDevices?.getUserMedia,
    OffscreenCanvas: globalThis.OffscreenCanvas,
    requestVideoFrameCallback: HTMLVideoElement.prototype.requestVideoFrameCallback,
  };
  const missingNames = Object.entries(features).flatMap(([name, feature]) => (feature ? [] : name));
  if (missingNames.length)
    throw createClientError("unsupported_browser", `This browser lacks ${missingNames.join(", ")}.`);
}

/** iPadOS reports a Mac's user agent. @param {NavigatorInfo} navigator */
const isIos = ({ userAgent, maxTouchPoints }) =>
  /iPhone|iPad|iPod/.test(userAgent) || (/Macintosh/.test(userAgent) && maxTouchPoints > 1);

/**
 * Every browser on iOS is WebKit, which negates acceleration. Chrome also has `requestPermission`, so that is no test.
 * @param {NavigatorInfo} navigator @returns {Gesture["source"]}
 */
export const detectGestureSource = (navigator) => (isIos(navigator) ? "web-ios" : "web");

/**
 * A WKWebView omits the `Safari/` token, as does a home screen app, which is `standalone`.
 * @param {NavigatorInfo} navigator
 */
export const isWebView = (navigator) =>
  WEB_VIEW_PATTERN.test(navigator.userAgent) ||
  (isIos(navigator) && !navigator.standalone && !navigator.userAgent.includes("Safari/"));
