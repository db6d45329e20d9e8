<?xml version='1.0' encoding='UTF-8'?>
<tileset version="1.8" tiledversion="1.8.2" name="houses" tilewidth="80" tileheight="80" tilecount="3" columns="3">
 <image source="houses.png" width="240" height="80" />
 <tile id="0">
  <properties>
   <property name="see_through" type="bool" value="true" />
   <property name="hear_through" type="bool" value="true" />
  </properties>
  <objectgroup draworder="index">
   <object id="1" x="6" y="36" width="68" height="42" />
  </objectgroup>
 </tile>
 <tile id="1">
  <properties>
   <property name="see_through" type="bool" value="true" />
   <property name="hear_through" type="bool" value="true" />
  </properties>
  <objectgroup draworder="index">
   <object id="1" x="6" y="36" width="68" height="42" />
  </objectgroup>
 </tile>
 <tile id="2">
  <properties>
   <property name="see_through" type="bool" value="true" />
   <property name="hear_through" type="bool" value="true" />
  </properties>
  <objectgroup draworder="index">
   <object id="1" x="6" y="36" width="68" height="42" />
  </objectgroup>
 </tile>
</tileset>