import { expect, test } from "@playwright/test";
import { expectStatus, openSource, replaceSource } from "./page";

const LONG_RUN = "claim 1 == 1\nshow sum([sum([i * j for j in 1..9000]) for i in 1..9000])";

test("shows verdicts in the gutter, underlines errors and completes queries", async ({ page }) => {
  await openSource(page, "claim 1 == 1\nclaim 1 == 2\nshow 1/2");
  await expect(page.locator(".verdict-gutter .badge")).toHaveText(["✓", "✗", "="]);
  await replaceSource(page, "# γ 😀\nclaim missing_name == 1");
  await expect(page.locator(".cm-lintRange-error")).toHaveText("missing_name");
  await replaceSource(page, "show ");
  await page.keyboard.type("optimal_val");
  await expect(page.locator(".cm-completionInfo")).toContainText("the best value");
});

test("cancels a long run, and keeps its finished verdicts", async ({ page }) => {
  await openSource(page, LONG_RUN);
  await expectStatus(page, "Checking… 1 proved, 1 not checked");
  await page.getByRole("button", { name: "Cancel" }).press("Enter");
  await expect(page.locator("#check-error")).toHaveText("The run was cancelled.");
  await expectStatus(page, "1 proved, 1 not checked");
  await replaceSource(page, "claim true");
  await expectStatus(page, "1 proved");
});

test("reports an exhausted stack, and continues", async ({ page }) => {
  // (module (func (export "handle_request") (param i32) (call 0 (local.get 0))))
  const body = Buffer.from(
    "\0asm\x01\0\0\0\x01\x05\x01\x60\x01\x7f\0\x03\x02\x01\0" +
      "\x07\x12\x01\x0ehandle_request\0\0\x0a\x08\x01\x06\0\x20\0\x10\0\x0b",
    "latin1",
  );
  await page.route("**/*.wasm", (route) =>
    route.fulfill({ body, contentType: "application/wasm" }),
  );
  await openSource(page, "claim true");
  await expect(page.locator("#check-error")).toContainText("exhausted the browser's stack");
  await replaceSource(page, "claim false");
  await expect(page.getByLabel("Problem source")).toHaveText("claim false");
  await expectStatus(page, "Not checked");
});

test("checks an expression near the nesting limit", async ({ page }) => {
  await openSource(page, `claim ${"(1 + ".repeat(45)}0${")".repeat(45)} == 45`);
  await expectStatus(page, "1 proved");
});

test("renders markup from a link as text", async ({ page }) => {
  const markup = "<img src=x> [link](x) $x$";
  await openSource(page, `claim "${markup}": 1 == 1`);
  await expect(page.locator("summary")).toContainText(markup);
  await expect(page.locator(".proof h3")).toContainText(markup);
  await expect(page.locator("#verdicts :is(img, a)")).toHaveCount(0);
});
