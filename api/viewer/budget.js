// The budget tab: the daemon's own plot. As an image it can run no script, whatever the names in it.

import { ask, fill } from './api.js';
import { find, make } from './dom.js';
import { budgetQuery, currentTab } from './query.js';
import { watch } from './state.js';

export function startBudget() {
  let address = '';
  watch(
    () => (currentTab() === 'budget' ? budgetQuery() : null),
    (query, signal) =>
      fill(find('budget'), async () => {
        const plot = await (await ask('budget', { ...query, format: 'svg' }, signal)).blob();
        URL.revokeObjectURL(address);
        address = URL.createObjectURL(plot);
        return [make('img', { src: address, alt: 'The material budget as a stacked plot' })];
      }),
  );
}
