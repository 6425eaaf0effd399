import { createCovey } from "./index.ts";

const covey = createCovey();

export const { Session, LaneCoordinator, Tenant, Registry, Workspace, DiscordGateway } = covey.objects;
export default covey.worker;
