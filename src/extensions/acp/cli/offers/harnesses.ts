import type { ReadOffers } from "../../../../cli/programs/offer.ts";
import { MAX_SESSIONS, readHarnesses } from "../config.ts";
import { offerHarnesses } from "../harnesses.ts";

const readOffers: ReadOffers = (list, folder) => offerHarnesses(readHarnesses(list, folder), MAX_SESSIONS);

export default readOffers;
