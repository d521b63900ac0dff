// Starts a run, watches it in Chromium and approves its waiting task. `../browser.rs` sets the scene.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { appendFileSync } from "node:fs";
import { chromium } from "playwright-core";

const [executablePath, url = "", hostile = ""] = process.argv.slice(2);
const { FORGE = "", SCRATCH = "" } = process.env;
const browser = await chromium.launch({ executablePath, args: ["--no-proxy-server"] });
const page = await browser.newPage();
page.setDefaultTimeout(60_000);

/** @type {(name: string) => import("playwright-core").Locator} */
const tab = (name) => page.getByRole("tab", { name });
/** @type {(selector: string, text: string) => Promise<void>} */
const sees = (selector, text) => page.locator(selector).getByText(text).first().waitFor();
/** @type {(news: string) => void} */
const announce = (news) => appendFileSync(`${SCRATCH}/news`, `${news}\n`);

/** @returns {Promise<void>} */
async function looksAround() {
  for (const [name, text] of Object.entries({ Timeline: "waiting for you", Code: "1 direct", Activity: "approved", Tasks: hostile })) {
    await tab(name).click();
    await sees("#view", text);
  }
  for (const [name, text] of Object.entries({ Plan: hostile, Log: hostile, Diff: hostile, Evidence: "test -f auth.py" })) {
    await tab(name).click();
    await sees("#task .panel", text);
    assert.equal(await page.locator("img, b").count(), 0);
  }
}

assert.equal((await page.goto(url.replace(/\?.*/, "")))?.status(), 401);
/** @type {string[]} */
const faults = [];
await page.goto(url);
page.on("pageerror", (error) => faults.push(error.message));
page.on("console", (message) => message.type() === "error" && faults.push(message.text()));
page.on("request", (request) => /^(http:\/\/127\.0\.0\.1:|file:|data:)/.test(request.url()) || faults.push(request.url()));
await page.reload();
await sees("#top", "not started");

const run = spawn(FORGE, ["run", "-j", "2"], { stdio: "ignore" });
const ended = once(run, "exit");
try {
  await page.locator('.node.busy[data-task="1-01"]').click();
  await sees("#task .log", hostile);
  announce("speak");
  await sees("#task .log", "Nearly there");
  announce("finish");

  await page.locator("#needs").getByRole("button", { name: "Review and approve" }).press("Enter");
  await sees("dialog .diff", hostile);
  await sees("dialog .diff", "2 files");
  assert.equal(await page.locator("img, b").count(), 0);
  await page.getByRole("button", { name: "Confirm" }).press("Enter");
  await sees("#top", "completed");
  assert.deepEqual(await ended, [0, null]);
  await looksAround();

  await page.locator('.node[data-task="1-01"]').press("ArrowDown");
  await page.keyboard.press("Enter");
  await sees("#task h2", "Task 1-02");
  await page.keyboard.press("Escape");
  await page.setViewportSize({ width: 360, height: 700 });
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360);

  await page.setViewportSize({ width: 1280, height: 800 });
  execFileSync(FORGE, ["report", "--html", "-o", `${SCRATCH}/report.html`]);
  await page.goto(`file://${SCRATCH}/report.html#task=1-01`);
  await looksAround();
  assert.deepEqual(faults, []);
} finally {
  run.kill();
  await browser.close();
}
