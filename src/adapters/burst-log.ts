/** Events in one turn of the event loop that make it a burst. */
const BURST = 4;
const MAX_HELD = 100;

/**
 * Writes lines to the console. A write costs Node several times what a decision does, so during a burst the lines of
 * one turn of the event loop go out together, at its end.
 */
export function burstLog(): (line: string) => void {
  const held: string[] = [];
  let inTurn = 0;
  let bursting = false;

  function flush(): void {
    if (held.length > 0) console.log(held.splice(0).join("\n"));
  }

  function endTurn(): void {
    bursting = inTurn >= BURST;
    inTurn = 0;
    flush();
  }

  return (line) => {
    if (inTurn++ === 0) setImmediate(endTurn);
    if (held.push(line) === MAX_HELD || !bursting) flush();
  };
}
