import { onEachForge } from "../support/forge-world.ts";
import { conform } from "./conformance.ts";

onEachForge(conform);
