// The staff's side. Approvals need an admin key, so it goes through the shop's server.
import { byId, element, shop } from "./shared.js";

const POLL_MS = 1000;

function row({ id, user, args }) {
  const button = (label, decision) =>
    element("button", label, { onclick: () => shop("POST", "/refunds", { id, decision }) });
  const item = element("li", "");
  item.append(
    element("span", `Order ${JSON.parse(args).number}, for ${user}`),
    button("Approve", "approve"),
    button("Deny", "deny"),
  );
  return item;
}

export async function showRefunds() {
  byId("staff").hidden = false;
  for (let shown = ""; ; await new Promise((resolve) => setTimeout(resolve, POLL_MS))) {
    const pending = await shop("GET", "/refunds");
    // Drawing the same list again would take the focus from its buttons.
    if (JSON.stringify(pending) !== shown) byId("refunds").replaceChildren(...pending.map(row));
    shown = JSON.stringify(pending);
  }
}
