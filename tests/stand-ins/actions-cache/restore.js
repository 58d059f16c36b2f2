require("./cache").restore();
