// Which groups are open on the canvas.
import { useLayoutEffect, useMemo, useState } from "preact/hooks";
import type { GroupView } from "../views.gen";

export interface GroupState {
  collapsedGroups: ReadonlySet<string>;
  setGroupsOpen: (groups: string[], isOpen: boolean) => void;
}

/**
 * A group is open if the user has opened it or has selected some of its nodes. Unless the user has collapsed it, it is
 * also open while it contains one of `activeNodes`.
 */
export function useGroupState(groups: GroupView[], activeNodes: string[], selectedNodes: string[]): GroupState {
  const [choices, setChoices] = useState<ReadonlyMap<string, boolean>>(new Map());
  const setGroupsOpen = (ids: string[], isOpen: boolean) =>
    setChoices((current) => new Map([...current, ...ids.map((id) => [id, isOpen] as const)]));
  const findGroups = (nodes: string[]) => groups.filter((group) => nodes.some((node) => group.nodes.includes(node)));
  const activeGroups = findGroups(activeNodes).map((group) => group.id);
  // Selecting a collapsed group's card selects all of its nodes.
  const selectedGroups = findGroups(selectedNodes)
    .filter((group) => selectedNodes.length === 1 || group.nodes.some((node) => !selectedNodes.includes(node)))
    .map((group) => group.id);
  useLayoutEffect(() => void (selectedGroups.length && setGroupsOpen(selectedGroups, true)), [String(selectedGroups)]);
  useLayoutEffect(
    () => setChoices((current) => (current.size ? new Map([...current].filter(([, isOpen]) => isOpen)) : current)),
    [String(activeGroups)],
  );
  const collapsedIds = groups
    .map((group) => group.id)
    .filter((id) => !selectedGroups.includes(id) && !(choices.get(id) ?? activeGroups.includes(id)));
  return { collapsedGroups: useMemo(() => new Set(collapsedIds), [JSON.stringify(collapsedIds)]), setGroupsOpen };
}
