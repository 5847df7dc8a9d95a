// Fails to compile if a declaration file promises something that its module does not implement.
import type * as declaredCore from "../core.js";
import type * as declaredBrowser from "../index.js";
import * as actualCore from "../src/core/index.js";
import * as actualBrowser from "../src/index.js";

actualCore satisfies typeof declaredCore;
actualBrowser satisfies typeof declaredBrowser;
