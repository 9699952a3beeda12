"""`fabric-lab export`: a topology as a containerlab lab of SONiC's virtual switches."""
