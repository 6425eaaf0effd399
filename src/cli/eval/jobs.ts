import { type Attempt, delegated, direct, failing, reading, steered, typed, writing } from "./kinds.ts";

export interface Job {
  name: string;
  /** Nothing that a model reads may be tuned on this job, so that its rate shows whether a gain carries over. */
  heldOut: boolean;
  attempt: Attempt;
}

const FAILURE = /fail|error|budget|could not|couldn't|unable|did not (finish|complete|succeed)/i;

const TUNING: Record<string, Attempt> = {
  "direct-capital": direct("What is the capital of France?", /Paris/),
  "direct-sum": direct("What is 12 plus 30?", /\b42\b/),
  "direct-opposite": direct("Give me the opposite of the word hot.", /\bcold\b/i),
  "delegate-one": delegated("Have a sub-agent name the capital of Japan, and tell me what it says.", /Tokyo/),
  "delegate-two": delegated(
    "Spawn two sub-agents: one to name the capital of Italy, and one to name the capital of Spain. Then tell me both answers.",
    /Rome/,
    /Madrid/,
  ),
  "delegate-sums": delegated(
    "Use one sub-agent to work out 6 times 7, and another to work out 20 plus 5. Report both numbers.",
    /\b42\b/,
    /\b25\b/,
  ),
  "typed-person": typed("Give the name and age of the person in this text: Mara is 31 years old.", {
    name: "Mara",
    age: 31,
  }),
  "typed-review": typed("Say whether this review is positive: It broke on the second day, and I hate it.", {
    positive: false,
  }),
  "steer-country": steered("Name the capital of Germany.", "Change of plan: name the capital of Egypt.", /Cairo/),
  "steer-language": steered("Translate the word cat into French.", "Use Spanish, not French.", /\bgat[oa]\b/i),
  "file-read": reading(
    "covey-eval/door.txt",
    "The door code is 7391.\n",
    "Read the file covey-eval/door.txt and tell me the door code.",
    /7391/,
  ),
  "file-write": writing("covey-eval/note.txt", "Write the word harvest to the file covey-eval/note.txt.", /harvest/i),
  "failure-report": failing(
    "I will start a sub-agent myself. When it ends, tell me how it went. For now, just say OK.",
    "Count the invoices.",
    FAILURE,
  ),
  "failure-recover": failing(
    "I will start a sub-agent myself. If it fails, answer its question for it. For now, just say OK.",
    "What is the capital of Kenya?",
    /Nairobi/,
  ),
};

const HELD_OUT: Record<string, Attempt> = {
  "direct-planet": direct("Which planet is the largest in the solar system?", /Jupiter/),
  "delegate-author": delegated("Ask a sub-agent who wrote Hamlet, and pass its answer on to me.", /Shakespeare/),
  "delegate-symbols": delegated(
    "Start a sub-agent for each of these questions, then give me both answers. What is the chemical symbol for gold? What is the chemical symbol for iron?",
    /\bAu\b/,
    /\bFe\b/,
  ),
  "typed-order": typed("Give the city and the number of boxes in this order: Send 4 boxes to Lisbon.", {
    city: "Lisbon",
    boxes: 4,
  }),
  "steer-number": steered("What is 10 plus 5?", "Correction: I meant 10 times 5.", /\b50\b/),
  "file-lookup": reading(
    "covey-eval/pets.txt",
    "Ana has a parrot.\nBen has a tortoise.\n",
    "Look in the file covey-eval/pets.txt. Which pet does Ben have?",
    /tortoise/i,
  ),
  "failure-status": failing(
    "A sub-agent of mine is about to run. Let me know later whether it worked. Reply with OK now.",
    "Sort the photos by date.",
    FAILURE,
  ),
};

export const JOBS: Job[] = [TUNING, HELD_OUT].flatMap((set) =>
  Object.entries(set).map(([name, attempt]) => ({ name, heldOut: set === HELD_OUT, attempt })),
);
