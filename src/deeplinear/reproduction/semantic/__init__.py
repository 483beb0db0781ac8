"""The figures and claims of Saxe, McClelland and Ganguli (2019), numbered as in that paper."""
