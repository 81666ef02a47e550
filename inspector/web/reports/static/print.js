document.querySelector("nav button").addEventListener("click", () => print());
