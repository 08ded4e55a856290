// The page of compare and sweep: the items on which any two runs disagree.
const sides = all("[data-side]").map((side) => ({
  heading: side.querySelector("h3"),
  list: new ItemList(side, { first: 21 }),
}));

function answerOf(run, place) {
  const mark = run.predicted[place] === items.actual[place] ? "✓" : "✗";
  const sure = run.confidence ? `, ${formatMillionths(run.confidence[place])} sure` : "";
  return [run.name, `${mark} ${classNames[run.predicted[place]]}${sure}`];
}

function showSide({ heading, list }, winnerNumber, loserNumber) {
  const [winner, loser] = [items.runs[winnerNumber], items.runs[loserNumber]];
  const isRight = (run, place) => run.predicted[place] === items.actual[place];
  const places = (loser.surest ?? everyPlace).filter((place) => isRight(winner, place) && !isRight(loser, place));
  const total = items.totals[winnerNumber][loserNumber];
  const columns = csvColumns(loser);
  if (winner.confidence) columns.confidence_of_right_run = (place) => winner.confidence[place] / 1e6;

  function itemOf(place) {
    const item = itemAt(place, loser);
    return { ...item, scores: [], facts: [...items.runs.map((run) => answerOf(run, place)), ...item.facts] };
  }

  heading.textContent = `${formatCount(total)} that ${winner.name} gets right and ${loser.name} gets wrong`;
  list.show({ name: "disagreements", places, itemOf, columns, total });
}

watchView(["first", "second"], (first, second) => {
  showSide(sides[0], first, second);
  showSide(sides[1], second, first);
});
