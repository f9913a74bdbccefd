import { execSync } from "node:child_process";
import { defineConfig } from "@playwright/test";

const PORT = 4179;
const executablePath = execSync("command -v chromium || command -v google-chrome")
  .toString()
  .trim();

export default defineConfig({
  testDir: "tests",
  fullyParallel: true,
  workers: 2,
  reporter: "list",
  timeout: 300_000,
  expect: { timeout: 20_000 },
  use: { baseURL: `http://localhost:${PORT}`, launchOptions: { executablePath } },
  webServer: { command: `vite preview --port ${PORT} --strictPort`, port: PORT },
});
