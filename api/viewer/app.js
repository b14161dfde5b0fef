// Starts the parts of the viewer. Each follows the state in state.js, and acts by changing it.

import { startBudget } from './budget.js';
import { startChips } from './chips.js';
import { startControls } from './controls.js';
import { find, findAs } from './dom.js';
import { startExports } from './exports.js';
import { startGestures } from './gestures.js';
import { startLibrary } from './library.js';
import { startMap } from './map.js';
import { startMaterials } from './materials.js';
import { startNames } from './names.js';
import { startOverlaps } from './overlaps.js';
import { startRay } from './ray.js';
import { startStatus } from './status.js';
import { startTabs } from './tabs.js';
import { startTheme } from './theme.js';
import { startTree } from './tree.js';
import { startUpload } from './upload.js';

// These decide what is on the page, so they come before the picture measures its room.
startLibrary();
startTabs();
startControls();
startChips();

startMap();
startGestures();
startStatus();
startTheme();
startNames();
startTree();
startMaterials();
startRay();
startBudget();
startOverlaps();
startExports();
startUpload();
find('help').addEventListener('click', () => findAs('help-dialog', HTMLDialogElement).showModal());
