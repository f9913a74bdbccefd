import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { expect, test } from "@playwright/test";
import { listProblemFiles, REPOSITORY_DIRECTORY } from "../build/manual";
import type { EngineMessage } from "../src/protocol";
import { waitUntilIdle } from "./page";

const BINARY = process.env.RLPROOF_BINARY ?? join(REPOSITORY_DIRECTORY, "target/debug/rlproof");
const COMPARED_KEYS = ["statement", "status", "finding", "witness", "pieces"];

declare global {
  var recordedVerdicts: object[];
}

/** Runs in the page, and records the verdicts of the latest check. */
function recordVerdicts(): void {
  globalThis.Worker = class extends Worker {
    constructor(url: string | URL, options?: WorkerOptions) {
      super(url, options);
      this.addEventListener("message", ({ data }: MessageEvent<EngineMessage>) => {
        if (data.type === "outline") globalThis.recordedVerdicts = [];
        if (data.type === "verdict") recordedVerdicts[data.index] = data.verdict;
      });
    }
  };
}

function selectComparedFields(verdict: object): object {
  return Object.fromEntries(Object.entries(verdict).filter(([key]) => COMPARED_KEYS.includes(key)));
}

test("every problem has the same verdicts as on the command line", async ({ page }) => {
  test.setTimeout(900_000);
  await page.addInitScript(recordVerdicts);
  await page.goto("/");
  const paths = listProblemFiles().filter((path) => path.endsWith(".rlp"));
  expect(paths).toContain("heaven-hell.rlp");
  for (const path of paths) {
    await page.locator("#menu").selectOption(path);
    const file = join(REPOSITORY_DIRECTORY, "problems", path);
    const output = execFileSync(BINARY, ["check", file, "--format", "json"], {
      maxBuffer: 2 ** 28,
    });
    const expected = JSON.parse(output.toString()).files[0].verdicts.map(selectComparedFields);
    await waitUntilIdle(page);
    const { json, error } = await page.evaluate(() => ({
      json: JSON.stringify(recordedVerdicts),
      error: document.getElementById("check-error")?.textContent,
    }));
    expect.soft(error, path).toBe("");
    expect.soft(JSON.parse(json).map(selectComparedFields), path).toEqual(expected);
  }
});
