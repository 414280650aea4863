// Shared by the charts of a training run.
function shape(tag, attributes, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

function roundTicks(low, high, leastSpacing = 0) {
  const least = Math.max((high - low) / 7, leastSpacing);
  const decade = 10 ** Math.floor(Math.log10(least));
  const spacing = [1, 2, 5, 10].map((factor) => factor * decade).find((value) => value >= least);
  const first = Math.ceil(low / spacing);
  return Array.from({ length: Math.floor(high / spacing + 1e-9) - first + 1 }, (_, i) => (first + i) * spacing);
}
