// In a checkout, tsconfig.json leads this name to the source. In the package it leads to the build.
import { createCovey } from "covey";

const covey = createCovey();

export const { Session, LaneCoordinator, Tenant, Registry, Workspace, DiscordGateway } = covey.objects;
export default covey.worker;
