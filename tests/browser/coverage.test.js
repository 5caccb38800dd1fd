/* Uses the pages that test_the_coverage_pages_work_in_a_browser, in tests/cli/pages.sh, has made.
 * Source lines have no innerText until they are drawn, so it asks for their textContent. */
import assert from "node:assert/strict";
import { test } from "node:test";
import { cellsOf, press, withPage } from "./browser.js";

/** @typedef {import("./browser.js").Page} Page */

/** The number of the line that has the focus after a key. @param {Page} page @param {string} key */
async function lineAfter(page, key) {
  await press(page, key);
  return Number(await page.locator(".line:focus .number").textContent());
}

/** @param {Page} page */
async function walkThrough(page) {
  assert.deepEqual(await cellsOf(page, "tbody tr"), [
    ["gate.c", "4", "66.7%8/12", "81.8%9/11", "66.7%4/6", "50.0%1/2", "66.7%2/3"],
    ["rules/", "1", "87.5%7/8", "80.0%4/5", "50.0%1/2", "–", "100.0%2/2"],
  ]);
  assert.deepEqual((await cellsOf(page, "#summary .panel"))[0], ["Lines", "75.0%15/20"]);

  await page.getByRole("link", { name: "gate.c" }).click();
  await page.locator(".source").waitFor();
  const lines = await cellsOf(page, ".block .line");
  assert.deepEqual(lines[5], ["6", "2", "    if (age >= LIMIT && has_ticket)"]);
  assert.deepEqual(lines[12], [
    "13",
    "0",
    '    const char *markup = "größe </script><script>alert(1)</script> <!--";',
  ]);
  assert.equal(await page.locator("mark").first().textContent(), "-1");
  assert.deepEqual(await page.locator(".branch.partial").allTextContents(), [
    "has_ticket · true 1 · false 0",
    "age < 0 · true 0 · false 1",
  ]);

  const stops = [];
  for (const key of ["n", "n", "n", "p", "b", "b", "B"]) stops.push(await lineAfter(page, key));
  assert.deepEqual(stops, [8, 12, 8, 12, 6, 8, 6]);
  await press(page, "Tab", "Enter");
  assert.ok(await page.locator(".notes table").isVisible());
  assert.deepEqual(await cellsOf(page, ".notes tr"), [
    ["Test", "1", "2", "Effect"],
    ["age >= LIMIT", "F", "T", "tests 1 and 2"],
    ["has_ticket", "-", "T", "not shown"],
    ["Result", "F", "T", ""],
  ]);
  await page.getByLabel("Branches").uncheck();
  assert.ok(await page.locator(".branch").first().isHidden());
  await page.getByLabel("Go to a function").selectOption({ label: "never (never ran)" });
  await page.reload();
  assert.equal(await page.locator(".line:focus .number").textContent(), "12");

  await press(page, "u");
  await page.locator("tr:focus").waitFor();
  await press(page, "ArrowDown", "Enter");
  await page.locator("tr:focus", { hasText: "limit.h" }).waitFor();
  await press(page, "End", "Enter");
  await page.locator(".source").waitFor();
  assert.equal(await lineAfter(page, "n"), 4);
  await page.goBack();
  await page.locator("tr:focus", { hasText: "limit.h" }).waitFor();

  await press(page, "/");
  await page.keyboard.type("gate");
  await press(page, "Enter");
  await page.locator(".source", { hasText: "admits" }).waitFor();
}

await test("one page holds all files", () => withPage("one.html", walkThrough));

await test("a folder has a page for each file", () =>
  withPage("folder/index.html", async (page) => {
    assert.equal(await page.locator("h1").textContent(), "<Gate>");
    assert.equal(await page.locator("#summary .poor").count(), 0);
    await walkThrough(page);
    assert.match(page.url(), /folder\/coverage\/project\/gate\.c\.html/);
    assert.equal(
      await page
        .locator("code")
        .first()
        .evaluate((code) => getComputedStyle(code).tabSize),
      "2",
    );
  }));

await test("a file without text still has its counts", () =>
  withPage("bare.html", async (page) => {
    await page.getByRole("link", { name: "gate.c" }).click();
    await page.getByText("does not hold the file's text").waitFor();
    assert.deepEqual((await cellsOf(page, ".block .line"))[0], ["5", "2", ""]);
    assert.equal(await lineAfter(page, "n"), 12);
  }));

await test("instantiations and macros open in place", () =>
  withPage("shapes.html", async (page) => {
    await page.getByRole("link", { name: "shapes.cpp" }).click();
    await page.getByText("2 instantiations").click();
    await page.getByText("size_of<long>(long): 4 of 5 lines ran").click();
    await page.locator(".inset .line").first().waitFor();
    assert.deepEqual((await cellsOf(page, ".inset .line"))[2], ["8", "0", "        return 2;"]);

    await page.getByText("MAGNITUDE: 1 of 1 lines ran").click();
    await page.getByText("NEGATIVE: 1 of 1 lines ran").click();
    await page.locator(".inset .line", { hasText: "#define NEGATIVE" }).waitFor();
    const marks = await page.locator(".inset mark").allTextContents();
    assert.deepEqual(marks.slice(-2), ["-(x)", "1"]);
  }));

await test("a tracefile has lines, branches and functions", () =>
  withPage("traced.html", async (page) => {
    await page.getByRole("link", { name: "gate.c" }).click();
    await page.locator(".source").waitFor();
    const lines = await cellsOf(page, ".block .line");
    assert.deepEqual(lines[5], ["6", "2", "    if (age >= LIMIT && has_ticket)"]);
    assert.equal(await page.locator(".branch.partial").count(), 2);
    assert.equal(await lineAfter(page, "n"), 12);
    await page.getByLabel("Go to a function").selectOption({ label: "never (never ran)" });
  }));
