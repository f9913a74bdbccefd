import { expect, test } from "@playwright/test";
import config from "../playwright.config";
import { expectStatus, openSource, replaceSource } from "./page";

// 400 pages are 25 MiB.
const args = ["--js-flags=--wasm-max-mem-pages=400"];
test.use({ launchOptions: { ...config.use?.launchOptions, args } });

test("reports exhausted memory, and continues", async ({ page }) => {
  await openSource(page, "show sum([i for i in 1..2000000])");
  await expect(page.locator("#check-error")).toContainText("exhausted the browser's memory");
  await replaceSource(page, "claim true");
  await expectStatus(page, "1 proved");
});
