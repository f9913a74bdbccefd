import { readFile } from "node:fs/promises";
import { expect, type Page } from "@playwright/test";
import { createProject, encodeFragment } from "../src/project";

export const HEAVEN_HELL_STATUS = "19 proved, 1 refuted as written";

export async function waitUntilIdle(page: Page): Promise<void> {
  await page.locator("body[data-check=done][data-view=done]").waitFor();
}

export async function openSource(page: Page, text: string): Promise<void> {
  await page.goto(`/${encodeFragment(createProject("test.rlp", { "test.rlp": text }))}`);
}

export async function replaceSource(page: Page, text: string): Promise<void> {
  await page.getByLabel("Problem source").press("ControlOrMeta+a");
  await page.keyboard.insertText(text);
}

export async function expectStatus(page: Page, expected: string): Promise<void> {
  await expect(page.getByRole("status")).toHaveText(expected);
}

export async function readDownload(page: Page, format: string): Promise<string> {
  await waitUntilIdle(page);
  const download = page.waitForEvent("download");
  await page.getByRole("button", { name: `Download ${format}` }).click();
  return readFile(await (await download).path(), "utf8");
}
