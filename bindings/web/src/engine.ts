import moduleUrl from "../wasm/target/wasm32-unknown-unknown/release/rlproof_web.wasm?url";
import { createErrorMessage, type EngineMessage, type EngineRequest } from "./protocol";

const compiledModule = WebAssembly.compileStreaming(fetch(moduleUrl));

type Listener = (message: EngineMessage) => void;

/** Runs one request at a time in a worker. A new request cancels the previous one. */
export class Engine {
  private worker?: Worker;
  private activeRun?: { listener: Listener };

  runRequest(request: EngineRequest, listener: Listener): void {
    this.cancelRun();
    const run = { listener };
    this.activeRun = run;
    this.worker ??= this.createWorker();
    compiledModule.then(
      (module) => this.activeRun === run && this.worker?.postMessage({ module, request }),
      (error) => this.activeRun === run && this.abortRun(`Cannot load rlproof: ${error}`),
    );
  }

  /** Ends the active run, and reports `reason` to its listener. */
  abortRun(reason: string): void {
    const listener = this.activeRun?.listener;
    this.cancelRun();
    listener?.(createErrorMessage(reason));
    listener?.({ type: "done" });
  }

  /** Ends the active run. Its listener receives no further message. */
  cancelRun(): void {
    if (!this.activeRun) return;
    this.worker?.terminate();
    this.worker = undefined;
    this.activeRun = undefined;
  }

  private createWorker(): Worker {
    const worker = new Worker(new URL("./worker.ts", import.meta.url), { type: "module" });
    worker.onmessage = ({ data }: MessageEvent<EngineMessage>) => {
      if (this.worker !== worker) return;
      const listener = this.activeRun?.listener;
      if (data.type === "done") this.activeRun = undefined;
      listener?.(data);
    };
    worker.onerror = () => this.worker === worker && this.abortRun("The worker failed to run.");
    return worker;
  }
}
