// The workflow as the editor draws it, with the number of learners at each node.
import cytoscape, { type Core } from "cytoscape";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { createStylesheet } from "../editor/canvas/style";
import { Scene } from "../editor/canvas/scene";
import type { FormsView } from "../editor/views.gen";
import type { Progress } from "../shared/controls";
import { usePhrases } from "../shared/phrases";
import type { MapView, LearnerRowView } from "./views.gen";

const ZOOM_RANGE = [0.35, 1];

function getWorstProgress(rows: LearnerRowView[]): Progress {
  const hasStatus = (status: LearnerRowView["status"]) => rows.some((row) => row.status === status);
  return hasStatus("failed")
    ? "error"
    : hasStatus("stuck")
      ? "waiting"
      : hasStatus("working")
        ? "active"
        : hasStatus("finished")
          ? "done"
          : "pending";
}

export function ClassMap({ maps, forms, rows }: { maps: MapView[]; forms: FormsView; rows: LearnerRowView[] }) {
  const t = usePhrases();
  const containerRef = useRef<HTMLDivElement>(null);
  const canvas = useRef<{ cy: Core; scene: Scene; isMovedByUser: boolean }>(null!);
  const [selectedVariant, setSelectedVariant] = useState("");
  const { variant, nodes } = maps.find(({ variant }) => variant === selectedVariant) ?? maps[0];
  const variantRows = rows.filter((row) => row.variant === variant && row.node);
  const occupiedNodes = nodes
    .map((node) => [node, variantRows.filter((row) => row.node === node.id)] as const)
    .filter(([, nodeRows]) => nodeRows.length);

  useLayoutEffect(() => {
    const container = containerRef.current!;
    const cy = cytoscape({
      container,
      style: createStylesheet(container),
      layout: { name: "preset" },
      autoungrabify: true,
      autounselectify: true,
      minZoom: 0.1,
      maxZoom: 2,
    });
    canvas.current = { cy, scene: new Scene(cy), isMovedByUser: false };
    cy.on("dragpan scrollzoom pinchzoom", () => (canvas.current.isMovedByUser = true));
    const resizeObserver = new ResizeObserver(() => cy.resize());
    resizeObserver.observe(container);
    return () => (resizeObserver.disconnect(), cy.destroy());
  }, [variant]);

  useLayoutEffect(() => {
    const { cy, scene, isMovedByUser } = canvas.current;
    const trace = {
      nodes: Object.fromEntries(occupiedNodes.map(([node, nodeRows]) => [node.id, getWorstProgress(nodeRows)])),
      loops: Object.fromEntries(
        occupiedNodes.map(([node, nodeRows]): [string, [number, number]] => [
          node.id,
          [nodeRows.length, variantRows.length],
        ]),
      ),
      takenEdges: [],
      breakpoints: [],
    };
    scene.show({ doc: { nodes, problems: [], references: [] }, forms, trace, t });
    if (isMovedByUser) return;
    // Until the teacher pans or zooms, the viewport follows the occupied nodes.
    const occupiedCards = cy.$(".card").filter((card) => Object.hasOwn(trace.nodes, card.data("node")));
    const focusedElements = occupiedCards.nonempty() ? occupiedCards : cy.elements();
    cy.fit(focusedElements, 20);
    cy.zoom(Math.min(ZOOM_RANGE[1], Math.max(ZOOM_RANGE[0], cy.zoom())));
    cy.center(focusedElements);
  }, [nodes, JSON.stringify(variantRows.map((row) => [row.node, row.status]))]);

  return (
    <section class="lf-class-side" aria-label={t("class.map")}>
      {maps.length > 1 && (
        <select aria-label={t("class.variant")} onChange={(event) => setSelectedVariant(event.currentTarget.value)}>
          {maps.map(({ variant }) => (
            <option value={variant}>{variant}</option>
          ))}
        </select>
      )}
      <div
        key={variant}
        class="lf-class-map"
        ref={containerRef}
        role="img"
        aria-label={
          occupiedNodes.map(([node, nodeRows]) => `${node.name}: ${nodeRows.length}`).join(", ") || t("class.map")
        }
      />
    </section>
  );
}
