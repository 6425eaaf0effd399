import { showChat } from "./chat.js";
import { byId, shop } from "./shared.js";
import { showRefunds } from "./staff.js";

addEventListener("unhandledrejection", ({ reason }) => {
  byId("error").textContent = reason.message;
});

async function signOut() {
  await shop("POST", "/sign-out");
  location.reload();
}

for (const button of byId("people").querySelectorAll("button")) {
  button.onclick = () => shop("POST", "/sign-in", { id: button.value }).then(() => location.reload());
}
byId("sign-out").onclick = signOut;

const { name, role, coveyUrl } = await shop("GET", "/me");
byId("name").textContent = name ?? "";
byId("sign-out").hidden = !role;
byId("people").hidden = !!role;
if (role === "customer") void showChat(coveyUrl, signOut);
if (role === "staff") void showRefunds();
