import type { Extension } from "../../extension.ts";
import { responsesRoutes } from "./routes.ts";
import { responseHandlers } from "./session.ts";

const extension: Extension = { name: "responses", routes: [responsesRoutes], session: responseHandlers };

export default extension;
