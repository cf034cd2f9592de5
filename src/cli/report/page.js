// Ties the plot to the listing. A unit of the plot's x is one instruction.
const plot = document.getElementById("plot");

plot.addEventListener("click", event => {
  const box = plot.getBoundingClientRect(), count = plot.viewBox.baseVal.width;
  location.hash = "i" + Math.max(0, Math.min(count - 1, Math.floor((event.clientX - box.left) / box.width * count)));
});

document.getElementById("code").addEventListener("mouseover", event => {
  const row = event.target.closest("tr[id^=i]");
  if (row) document.getElementById("cursor").setAttribute("transform", `translate(${Number(row.id.slice(1)) + 0.5})`);
});
