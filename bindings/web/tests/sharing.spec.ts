import { join } from "node:path";
import { expect, test } from "@playwright/test";
import { REPOSITORY_DIRECTORY } from "../build/manual";
import { expectStatus, HEAVEN_HELL_STATUS, openSource, replaceSource, waitUntilIdle } from "./page";

test("work survives a reload, an example and a link", async ({ page, browser }) => {
  await openSource(page, "claim true");
  await replaceSource(page, "show 6 * 7");
  await page.reload();
  await expectStatus(page, "1 shown");
  const recipientPage = await browser.newPage();
  await recipientPage.goto(page.url());
  await expectStatus(recipientPage, "1 shown");
  await recipientPage.close();

  await page.locator("#menu").selectOption("heaven-hell.rlp");
  await expectStatus(page, HEAVEN_HELL_STATUS);
  await openSource(page, "claim false");
  await expectStatus(page, "1 failed");
  await replaceSource(page, "claim true");
  await expect(page.locator("optgroup[label='Your work'] option")).toHaveCount(2);
  await page.locator("#menu").selectOption({ index: 2 });
  await expect(page.getByLabel("Problem source")).toHaveText("show 6 * 7");
});

test("reports a truncated link", async ({ page }) => {
  await page.goto("/#v1=N4Ig");
  await expect(page.getByRole("alert")).toContainText("The link is invalid");
  await expectStatus(page, HEAVEN_HELL_STATUS);
});

test("opens Cassandra, JSON and PRISM files", async ({ page }) => {
  const fileInput = page.locator("#file-input");
  const createFile = (name: string, text: string) => ({
    name,
    mimeType: "text/plain",
    buffer: Buffer.from(text),
  });
  await openSource(page, "");
  await fileInput.setInputFiles(join(REPOSITORY_DIRECTORY, "problems/hidden-state/lathe.pomdp"));
  await expect(page).toHaveTitle(/lathe/);
  await page.getByRole("radio", { name: "Tree" }).check();
  await waitUntilIdle(page);
  await expect(page.getByLabel("Download DOT")).toBeVisible();

  await fileInput.setInputFiles(createFile("step.json", '{"0": {"0": [[1.0, 0, 7, true]]}}'));
  await expect(page).toHaveTitle(/step/);
  await page.getByRole("radio", { name: "Values" }).check();
  await expect(page.locator("#view-text")).toContainText("7");

  const model = "dtmc\r\nmodule m\r\nx: [0..2] init 0;\r\n[] x=0 -> 0.25:(x'=1) + 0.75:(x'=2);\r\n";
  await fileInput.setInputFiles([
    createFile("coin.props", "P>=0.25 [F x=1]"),
    createFile("coin.prism", `${model}[] x>0 -> true;\r\nendmodule`),
  ]);
  await expectStatus(page, "1 proved");
});
