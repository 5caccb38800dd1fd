/* usage: node picture.js PAGE.html PICTURE.png */
import { withPage } from "./browser.js";

const [source, path] = process.argv.slice(2);
await withPage(
  source,
  async (page) => {
    await page.locator(".frame").getByText("one_round").first().hover();
    await page.screenshot({ path });
  },
  { viewport: { width: 1160, height: 800 } },
);
