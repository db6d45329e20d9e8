<?xml version='1.0' encoding='UTF-8'?>
<tileset version="1.8" tiledversion="1.8.2" name="props" tilewidth="48" tileheight="48" tilecount="18" columns="6">
 <image source="props.png" width="288" height="144" />
 <tile id="0">
  <properties>
   <property name="see_through" type="bool" value="true" />
   <property name="hear_through" type="bool" value="true" />
  </properties>
  <objectgroup draworder="index">
   <object id="1" x="19" y="38" width="10" height="8" />
  </objectgroup>
 </tile>
 <tile id="1">
  <properties>
   <property name="see_through" type="bool" value="true" />
   <property name="hear_through" type="bool" value="true" />
  </properties>
  <objectgroup draworder="index">
   <object id="1" x="19" y="38" width="10" height="8" />
  </objectgroup>
 </tile>
 <tile id="2">
  <properties>
   <property name="see_through" type="bool" value="true" />
   <property name="hear_through" type="bool" value="true" />
  </properties>
  <objectgroup draworder="index">
   <object id="1" x="19" y="38" width="10" height="8" />
  </objectgroup>
 </tile>
 <tile id="3">
  <properties>
   <property name="see_through" type="bool" value="true" />
   <property name="hear_through" type="bool" value="true" />
  </properties>
  <objectgroup draworder="index">
   <object id="1" x="17" y="34" width="14" height="12" />
  </objectgroup>
 </tile>
 <tile id="4">
  <properties>
   <property name="see_through" type="bool" value="true" />
   <property name="hear_through" type="bool" value="true" />
  </properties>
  <objectgroup draworder="index">
   <object id="1" x="17" y="38" width="14" height="8" />
  </objectgroup>
 </tile>
 <tile id="5">
  <properties>
   <property name="see_through" type="bool" value="true" />
   <property name="hear_through" type="bool" value="true" />
  </properties>
  <objectgroup draworder="index">
   <object id="1" x="18" y="40" width="12" height="6" />
  </objectgroup>
 </tile>
 <tile id="6">
  <properties>
   <property name="see_through" type="bool" value="true" />
   <property name="hear_through" type="bool" value="true" />
  </properties>
  <objectgroup draworder="index">
   <object id="1" x="18" y="38" width="12" height="8" />
  </objectgroup>
 </tile>
 <tile id="7">
  <properties>
   <property name="see_through" type="bool" value="true" />
   <property name="hear_through" type="bool" value="true" />
  </properties>
  <objectgroup draworder="index">
   <object id="1" x="19" y="38" width="10" height="8" />
  </objectgroup>
 </tile>
 <tile id="8">
  <properties>
   <property name="see_through" type="bool" value="true" />
   <property name="hear_through" type="bool" value="true" />
  </properties>
  <objectgroup draworder="index">
   <object id="1" x="21" y="40" width="6" height="6" />
  </objectgroup>
 </tile>
 <tile id="9">
  <properties>
   <property name="see_through" type="bool" value="true" />
   <property name="hear_through" type="bool" value="true" />
  </properties>
  <objectgroup draworder="index">
   <object id="1" x="14" y="42" width="20" height="4" />
  </objectgroup>
 </tile>
 <tile id="10">
  <properties>
   <property name="see_through" type="bool" value="true" />
   <property name="hear_through" type="bool" value="true" />
  </properties>
  <objectgroup draworder="index">
   <object id="1" x="21" y="42" width="6" height="4" />
  </objectgroup>
 </tile>
 <tile id="11">
  <properties>
   <property name="see_through" type="bool" value="true" />
   <property name="hear_through" type="bool" value="true" />
  </properties>
  <objectgroup draworder="index">
   <object id="1" x="13" y="32" width="22" height="14" />
  </objectgroup>
 </tile>
 <tile id="12">
  <objectgroup draworder="index">
   <object id="1" x="17" y="34" width="14" height="12" />
  </objectgroup>
 </tile>
 <tile id="13">
  <properties>
   <property name="see_through" type="bool" value="true" />
   <property name="hear_through" type="bool" value="true" />
  </properties>
  <objectgroup draworder="index">
   <object id="1" x="17" y="26" width="14" height="20" />
  </objectgroup>
 </tile>
 <tile id="14">
  <properties>
   <property name="see_through" type="bool" value="true" />
   <property name="hear_through" type="bool" value="true" />
  </properties>
  <objectgroup draworder="index">
   <object id="1" x="16" y="36" width="16" height="10" />
  </objectgroup>
  <animation>
   <frame tileid="14" duration="180" />
   <frame tileid="15" duration="180" />
   <frame tileid="16" duration="180" />
   <frame tileid="17" duration="180" />
  </animation>
 </tile>
</tileset>