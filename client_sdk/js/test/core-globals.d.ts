// The only host APIs that the core may use. Browsers, Node.js and React Native all provide them.
declare function setTimeout(callback: (value?: unknown) => void, delayMs: number): number;
declare function clearTimeout(timer: number): void;
declare function setInterval(callback: () => void, intervalMs: number): number;
declare function clearInterval(timer: number): void;

interface AbortSignal {
  readonly aborted: boolean;
  addEventListener(type: "abort", listener: () => void): void;
  removeEventListener(type: "abort", listener: () => void): void;
}

declare class AbortController {
  readonly signal: AbortSignal;
  abort(): void;
}
