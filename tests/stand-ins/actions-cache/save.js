require("./cache").save();
