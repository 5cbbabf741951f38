import { useContext } from "preact/hooks";
import { getLanguageName, LanguageContext, type PhraseKey, usePhrases } from "../shared/phrases";
import { NodeTypeChip, getNodeType } from "./node-types";
import type { CardView, FormsView } from "./views.gen";

interface Props {
  forms: FormsView;
  withSource: boolean;
  onChoose: (card: CardView) => void;
}

/** A titled grid of workflows, or nothing if there are none. */
export function WorkflowCards({ title, cards, ...props }: Props & { title: PhraseKey; cards: CardView[] }) {
  const t = usePhrases();
  if (!cards.length) return null;
  return (
    <section class="lf-stack" aria-label={t(title)}>
      <h4>{t(title)}</h4>
      <div class="lf-cards">
        {cards.map((card) => (
          <WorkflowCard key={card.source} card={card} {...props} />
        ))}
      </div>
    </section>
  );
}

/** A button with a workflow's name, description and node types. */
function WorkflowCard({ card, forms, withSource, onChoose }: Props & { card: CardView }) {
  const t = usePhrases();
  const language = useContext(LanguageContext);
  return (
    <button class="lf-card" title={card.description} onClick={() => onChoose(card)}>
      <strong lang={card.language}>{card.name}</strong>
      <span class="lf-summary" lang={card.language}>
        {card.description}
      </span>
      <span class="lf-row lf-kinds">
        {[...new Set(card.nodeTypes)]
          .filter((nodeType) => !getNodeType(forms, nodeType).begins && !getNodeType(forms, nodeType).ends)
          .map((nodeType) => (
            <NodeTypeChip kind={nodeType} forms={forms} />
          ))}
      </span>
      <span class="lf-hint">
        {[
          withSource && card.source,
          t("editor.stepCount", { count: card.nodeTypes.length }),
          card.language && card.language !== language && getLanguageName(card.language),
        ]
          .filter(Boolean)
          .join(" · ")}
      </span>
    </button>
  );
}
