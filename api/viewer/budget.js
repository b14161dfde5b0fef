// The budget tab: the daemon's own plot, with its warnings.
// As an image it can run no script, whatever the names in it.

import { ask, fill } from './api.js';
import { find, make } from './dom.js';
import { overlapOf } from './frame.js';
import { overlapHint } from './overlaps.js';
import { budgetPlotQuery, currentTab } from './query.js';
import { watch } from './state.js';

export function startBudget() {
  let address = '';
  watch(
    () => (currentTab() === 'budget' ? budgetPlotQuery() : null),
    (query, signal) =>
      fill(find('budget'), async () => {
        find('budget-hint').replaceChildren();
        const response = await ask('budget', { ...query, format: 'svg' }, signal);
        const plot = await response.blob();
        const overlap = overlapOf(response);
        if (overlap) find('budget-hint').replaceChildren(overlapHint(overlap));
        URL.revokeObjectURL(address);
        address = URL.createObjectURL(plot);
        return [make('img', { src: address, alt: 'The material budget as a stacked plot' })];
      }),
  );
}
