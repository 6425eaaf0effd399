// The core alone, with no extension.
import { createCovey } from "../../src/core.ts";

const covey = createCovey();
export const { Session, LaneCoordinator, Tenant, Registry, Workspace, DiscordGateway } = covey.objects;
export default covey.worker;
