import type { SetupPlan, SetupReport } from "../../../api/adapter.ts";
import { messageOf } from "../../../refusal.ts";
import type { WhatsAppSettings } from "../config/accounts.ts";
import { required } from "../service.ts";
import { ok, type Step, todo } from "../setup-steps.ts";
import { type Call, numberOf } from "./api.ts";

export async function setUpWhatsApp(settings: WhatsAppSettings, call: Call, { url }: SetupPlan): Promise<SetupReport> {
  const path = `${numberOf(settings)}?fields=display_phone_number,verified_name`;
  const number = await call<{ display_phone_number: string; verified_name?: string }>("GET", path);
  required(settings.appSecret, "whatsapp.appSecret");
  const steps = [
    ok(`The token can use ${number.display_phone_number}${number.verified_name ? ` (${number.verified_name})` : ""}.`),
    ...(url
      ? await connect(settings, call, url)
      : [todo("WhatsApp needs a public address for its events. Give one with --public-url.")]),
  ];
  if (!settings.template)
    steps.push(todo("Set channels.whatsapp.template, so that a person hears of a result that comes after 24 hours."));
  return { steps };
}

/** An app has one address for all its numbers, which only its dashboard sets. A number can then have its own. */
async function connect(settings: WhatsAppSettings, call: Call, url: string): Promise<Step[]> {
  const verify_token = required(settings.verifyToken, "whatsapp.verifyToken");
  const dashboard = todo(
    `In the app's dashboard, under WhatsApp > Configuration, subscribe to "messages". If it has no callback URL yet, give it ${url} and your verifyToken.`,
  );
  try {
    await call("POST", numberOf(settings), { webhook_configuration: { override_callback_uri: url, verify_token } });
    return [ok(`This number's events go to ${url}.`), dashboard];
  } catch (error) {
    return [dashboard, todo(`Then run this again: the number did not take its address. ${messageOf(error)}`)];
  }
}
