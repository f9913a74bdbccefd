import { expect, test } from "@playwright/test";
import { expectStatus, HEAVEN_HELL_STATUS, openSource, readDownload } from "./page";

test("opens on HeavenHell, and requests no other host", async ({ page, context, baseURL }) => {
  const origins = new Set<string>();
  context.on("request", (request) => origins.add(new URL(request.url()).origin));
  await page.goto("/");
  await expectStatus(page, HEAVEN_HELL_STATUS);
  await expect(page.locator(".katex").first()).toBeVisible();
  expect(await readDownload(page, "Markdown")).toContain("heaven is free");
  expect(await readDownload(page, "LaTeX")).toContain("\\end{document}");
  expect([...origins]).toEqual([baseURL]);
});

test("draws the tree, the plot and the value grid at a phone's width", async ({ page }) => {
  await page.setViewportSize({ width: 375, height: 750 });
  await page.goto("/");
  await page.getByRole("radio", { name: "Tree" }).check();
  const defaultTree = await readDownload(page, "DOT");
  await page.getByLabel("Depth").fill("1");
  expect((await readDownload(page, "DOT")).length).toBeLessThan(defaultTree.length);
  for (const key of ["+", "ArrowLeft"]) {
    const previousStyle = await page.locator("#diagram").getAttribute("style");
    await page.locator("#viewport").press(key);
    expect(await page.locator("#diagram").getAttribute("style")).not.toBe(previousStyle);
  }
  await page.getByRole("radio", { name: "Plot" }).check();
  expect(await readDownload(page, "SVG")).toContain("regret(Risky, Opp)");
  await page.locator("#menu").selectOption("mdps/gridworld.rlp");
  await page.getByRole("radio", { name: "Values" }).check();
  // The greatest optimal value in Sutton and Barto's gridworld is 24.4.
  expect(await readDownload(page, "SVG")).toContain("24.4");
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(375);
});

test("a slider sets an exact value", async ({ page }) => {
  await openSource(page, "param p in [0, 1/3]\nclaim p == 1/12");
  await expectStatus(page, "1 failed");
  await page.getByLabel("p slider").fill("25");
  await expectStatus(page, "1 proved, at p = 1/12");
  await page.getByLabel("Reset p").click();
  await expectStatus(page, "1 failed");
});
