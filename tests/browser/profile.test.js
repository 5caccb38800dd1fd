/* Uses the pages that test_the_profile_page_works_in_a_browser, in tests/cli/pages.sh, has made. */
import assert from "node:assert/strict";
import { test } from "node:test";
import { cellsOf, press, withPage } from "./browser.js";

/** @typedef {import("./browser.js").Page} Page */

const ODD_NAME = 'a<b>&"c"</script><script>alert(1)</script><!--';

/** @param {Page} page @param {string} name */
const frame = (page, name) => page.locator(".frame").getByText(name, { exact: true }).first();

/** In percent of the graph's width. @param {Page} page @param {string} name */
async function widthOf(page, name) {
  const [part, whole] = [
    await frame(page, name).boundingBox(),
    await page.locator("#flame > div").boundingBox(),
  ];
  return Math.round((100 * (part?.width ?? 0)) / (whole?.width ?? 0));
}

/** @param {Page} page @param {string} selector @param {RegExp} pattern */
async function says(page, selector, pattern) {
  assert.match(await page.locator(selector).first().innerText(), pattern);
}

await test("clicks zoom, sort and lead to callers", () =>
  withPage("odd.html", async (page) => {
    assert.deepEqual((await cellsOf(page, "#functions tbody tr")).slice(0, 3), [
      ["60.0%", "1,200", "60.0%", "leaf"],
      ["24.9%", "499", "35.0%", "rest"],
      ["15.0%", "300", "15.0%", ODD_NAME],
    ]);
    assert.equal(await widthOf(page, "work"), 65);
    await frame(page, "rest").hover();
    await says(page, "#status", /^rest · Total 35.0% \(700\) · Self 0.0%/);
    await frame(page, "work").click();
    assert.deepEqual([await widthOf(page, "work"), await widthOf(page, "leaf")], [100, 77]);
    await says(page, "#details h2", /^work$/);
    await page.getByRole("button", { name: "Reset zoom" }).click();
    assert.equal(await widthOf(page, "work"), 65);

    await page.locator("#details").getByText("leaf").click();
    assert.deepEqual(await cellsOf(page, ".neighbors > :first-child tbody tr"), [
      ["50.0%", "work"],
      ["10.0%", "rest"],
    ]);
    await page.locator("#functions").getByRole("button", { name: "Total" }).click();
    await says(page, "#functions td.name", /^main$/);
    await page.locator("#functions").getByRole("button", { name: "Total" }).click();
    await says(page, "#functions td.name", /^needle$/);
  }));

await test("keys move, zoom and search", () =>
  withPage("odd.html", async (page) => {
    await press(page, "Tab", "Tab", "Tab", "ArrowDown", "ArrowDown");
    await says(page, ".cursor", /^work$/);
    await press(page, "ArrowLeft", "Enter");
    assert.equal(await widthOf(page, "rest"), 100);
    await press(page, "Backspace");
    assert.equal(await widthOf(page, "rest"), 35);

    await press(page, "/");
    await page.keyboard.type("^(LEAF|rest)");
    await says(page, "#matches", /^Matched 85.0% \(1,700\)$/);
    assert.equal(await page.locator("#functions tbody tr").count(), 2);
    await says(page, ".frame.other", /^main$/);
    await press(page, "Enter", "n");
    await says(page, "#status", /^rest · Total 35.0%/);

    // It is too narrow to be drawn until the graph zooms to it.
    await press(page, "/");
    await page.keyboard.type("needle");
    await press(page, "Enter");
    await says(page, ".cursor", /^needle$/);
    await press(page, "Escape", "/", "(");
    await says(page, "#matches", /^Matched 15.0%/);
    await press(page, "Escape", "Escape");
    await page.locator("#functions tbody tr").first().focus();
    await press(page, "ArrowDown", "Enter");
    await says(page, "#details h2", /^rest$/);
  }));

await test("source lines have their shares, in light and dark", () =>
  withPage("line.html", async (page) => {
    await says(page, "#details h3", /^shapes.c$/);
    const line = (await cellsOf(page, ".line")).find(([number]) => number === "95");
    assert.deepEqual(line, [
      "95",
      "18.9%",
      "22.5%",
      "        values[i] = areas[side % 4](side >> 2);",
    ]);
    const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
    const light = await background();
    await page.emulateMedia({ colorScheme: "dark" });
    assert.notEqual(await background(), light);
    await page.locator("#theme").click();
    assert.equal(await background(), light);
    await page.setViewportSize({ width: 420, height: 800 });
    await page.waitForFunction(() => (document.querySelector(".frame")?.clientWidth ?? 0) < 420);
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 420);
  }));

await test("a difference shows what grew, shrank and is new", () =>
  withPage("difference.html", async (page) => {
    await says(page, "#facts", /similarity of stacks 75.000%/);
    assert.deepEqual((await cellsOf(page, "#functions tbody tr")).slice(0, 2).sort(), [
      ["25.0%", "+25.00", "25.0%", "+25.00", "fresh"],
      ["35.0%", "−25.00", "35.0%", "−25.00", "leaf"],
    ]);
    await says(page, ".frame.more-3", /^fresh$/);
    await says(page, ".frame.less-2", /^work$/);
    await says(page, "#details h2", /^(leaf|fresh)$/);
  }));

await test("units can be switched", () =>
  withPage("heap.html", async (page) => {
    await says(page, "#facts", /B alloc_space$/);
    await page.getByLabel("Unit").selectOption({ label: "alloc_objects" });
    await says(page, "#facts", /^[\d,]+ alloc_objects$/);
    await page.getByLabel("Unit").selectOption({ label: "cold_space" });
    await says(page, "#facts", /cold_space$/);
  }));

await test("estimates are marked", () =>
  withPage("estimate.html", async (page) => {
    await says(page, "#facts", /^≈.*estimated/);
    await says(page, "#functions td", /^≈/);
    await says(page, ".hot .count:last-of-type", /^≈/);
  }));

await test("a large profile makes few elements", () =>
  withPage("large.html", async (page) => {
    assert.ok((await page.locator("*").count()) < 8000);
    await page
      .getByRole("button", { name: /^Show more/ })
      .first()
      .click();
    assert.equal(await page.locator("#functions tbody tr").count(), 400);
    await page.getByRole("searchbox").fill("bottom");
    await press(page, "Enter");
    await says(page, ".cursor", /^bottom$/);
    assert.ok((await page.locator(".frames").count()) < 100);
  }));

await test("the picture follows the color scheme", () =>
  withPage("odd.svg", async (page) => {
    const fill = () =>
      page
        .locator("g rect")
        .first()
        .evaluate((rect) => getComputedStyle(rect).fill);
    const light = await fill();
    await page.emulateMedia({ colorScheme: "dark" });
    assert.notEqual(await fill(), light);
  }));
