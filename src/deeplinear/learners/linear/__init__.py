"""The linear network, solved in closed form, by forecast, by descent or as a flow."""
